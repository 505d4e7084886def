"""The report: themes, trends and groups, and the page that shows them."""

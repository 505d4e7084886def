"""Reading labels, and measuring predictions against them."""

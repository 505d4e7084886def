"""The words that are never a target by themselves."""

# They are spelled as the scanner does, without apostrophes.
PRONOUNS = (
    "i", "me", "mine", "im", "ive", "we", "us", "ours", "you", "yours", "youre", "u", "he", "him", "his",
    "hes", "she", "her", "hers", "shes", "it", "its", "they", "them", "theirs", "theyre", "theyve", "this",
    "that", "thats", "these", "those", "which", "who", "what", "one", "ones", "both", "all", "everything",
    "everyone", "everybody", "something", "someone", "somebody", "anything", "anyone", "anybody", "nothing",
    "nobody", "none", "myself", "yourself", "himself", "herself", "itself", "ourselves", "themselves",
    "their", "my", "our", "your",
)  # fmt: skip

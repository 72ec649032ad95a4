"""The fast learner: it keeps every example, and induces rules with variables from them."""

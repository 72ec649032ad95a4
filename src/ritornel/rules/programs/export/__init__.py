"""A program as source code that gives the answers of `apply` without Ritornel.

The user's text only ever appears in it inside literals, or reduced to the letters and digits of a name.
"""

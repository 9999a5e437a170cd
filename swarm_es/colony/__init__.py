"""The numerics of the search. Pure: the same inputs and seed give the same answer."""

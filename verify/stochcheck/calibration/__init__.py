"""The harness measured on problems of known truth, which are composed at random and run on the real engine.

ingredients  what a problem is made of
tuning       the ingredients that the rules were developed on
held_out     others, written after the rules were frozen. The published error rates come from these
problem      a process, with its asymptotics from theory and its moments from exact recursions
questions    a true and a false statement for each law
"""

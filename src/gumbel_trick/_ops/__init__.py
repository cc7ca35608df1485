"""The operations that the formulas call: noise, softmax, argmax, masks and shifting.

A CPU form changes an operation's speed, and its result only by rounding. No operation
calls a formula.
"""

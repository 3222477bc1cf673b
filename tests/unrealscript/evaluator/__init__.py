"""Runs the subset of UnrealScript 2 that the package uses, without UT2004.

grammar.lark    the subset's syntax
stock.txt       the signatures of the stock classes that the package touches
symbols.py      classes and their members; checks declarations and overrides
expressions.py  checks the types of expressions and turns them into Python
translate.py    the same for statements and whole classes
values.py       32-bit numbers, vectors and the functions of Object
actors.py       stand-ins for the stock actors
world.py        a level that runs them, with the mock arena's physics
tcplink.py      a stand-in for TcpLink over a real socket
ucc.py          a stand-in for the ucc program
"""

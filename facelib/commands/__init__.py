"""One module a sub-command, with ``add_arguments(parser)`` and ``run(arguments)``; its docstring is the help.

Heavy imports go inside ``run``, so that ``--help`` answers at once.
"""

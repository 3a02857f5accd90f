"""How much change is asked for: Markov trends, tables and stocks. No rule limits it yet."""

"""The Markov chain of a net whose times are exponential or Erlang."""

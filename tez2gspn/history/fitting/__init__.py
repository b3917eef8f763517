"""The parts of an imported model, each fitted to what the tasks and containers of a run did."""

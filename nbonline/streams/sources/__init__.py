"""Where rows come from: arrays, tables and iterables, behind one interface."""

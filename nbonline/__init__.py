"""Online learning in Jupyter: stream data through learners and watch regret meet its bound."""

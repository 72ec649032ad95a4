"""Many tiny networks of the RBP paper, trained side by side by one kernel."""

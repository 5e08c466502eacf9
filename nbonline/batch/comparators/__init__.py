"""The best predictor in hindsight, for each class that a learner is compared with."""

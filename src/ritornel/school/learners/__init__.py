"""Learners. None of them imports a lesson, the teacher or the world: they see the channels alone."""

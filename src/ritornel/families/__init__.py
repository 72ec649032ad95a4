"""A folder for each kind of model. `core.family` lists them, and says what each provides."""

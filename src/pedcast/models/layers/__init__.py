"""The layers, input features and loss terms that the models are built from."""

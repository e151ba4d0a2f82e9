"""What an environment is made of: its task, options, actions, features and entry point."""

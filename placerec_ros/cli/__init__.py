"""The `placerec` command: arguments, progress and messages."""

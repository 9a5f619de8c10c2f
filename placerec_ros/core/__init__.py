"""Features, bases, classifiers and the Recognizer. No files, clock, threads or ROS."""

"""Java, with JUnit 3 to 5 and TestNG."""

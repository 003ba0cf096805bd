"""Labels that nobody has to type: from sellers, and from a teacher."""

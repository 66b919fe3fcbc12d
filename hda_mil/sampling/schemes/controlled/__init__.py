"""The paper's bags: a set number of windows, of which a set share lies on the object."""

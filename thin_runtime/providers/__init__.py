"""Package managers, init systems and account tools behind one interface each."""

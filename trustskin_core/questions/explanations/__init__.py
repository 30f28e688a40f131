"""Where does the model look, and what flips its answer?"""

"""Files and frames in; loans and their dated histories out."""

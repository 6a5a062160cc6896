"""What the analyses of a loan's whole life share: their keys, their checks, and the jobs that fit hazards."""

"""The kinds of chart, one module each. A `Figure` names the module, and its `draw` gives a plotnine figure.

`draw` takes a pandas frame with fixed column names, and the figure's options. `x` and `y` are positions,
`series` takes the colours, `panel` makes facets, and `low` and `high` are an interval. Text columns arrive as
categories in order of appearance, except `label`.
"""

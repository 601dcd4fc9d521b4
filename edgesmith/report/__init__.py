"""Tables, plots and the HTML report. Only `plots` imports Matplotlib."""

"""Pictures and pages for people: the HTML report, attention plots and the graph as SVG."""

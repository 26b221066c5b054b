"""Reads `pmtap report --format html` as it is written, with no browser and no script."""

import html
import re


class Part:
    def __init__(self, markup):
        self.markup = markup

    @property
    def text(self):
        return html.unescape(re.sub(r"<[^>]*>", "", self.markup))

    def each(self, pattern):
        return [Part(found) for found in re.findall(pattern, self.markup, re.DOTALL)]

    @property
    def tips(self):
        return [tip.text for tip in self.each(r"<title>(.*?)</title>")]

    @property
    def keys(self):
        return [key.text for key in self.each(r'<span class="key[^>]*>(.*?)</span>')]

    def figure(self, caption):
        (only,) = self.each(rf"<figcaption>{re.escape(caption)}.*?</figure>")
        return only

    def rows(self):
        """Of the first table, each as a dict by heading."""
        rows = self.each(r"<table>.*?</table>")[0].each(r"<tr.*?(?=<tr|</table)")
        cells = [[cell.text.strip() for cell in row.each(r"<t[hd]\b[^>]*>([^<]*)")] for row in rows]
        return [dict(zip(cells[0], row)) for row in cells[1:]]


class Page(Part):
    def __init__(self, job, *options):
        self.path = job.dir / "report.html"
        job.pmtap("report", "--format", "html", "-o", self.path, *options, job.out)
        super().__init__(self.path.read_text(encoding="utf-8"))
        found = re.findall(r"<h2>(.*?)</h2>(.*?)</section>", self.markup, re.DOTALL)
        self.titles = [title for title, _ in found]
        self._sections = {title: Part(markup) for title, markup in found}

    def __getitem__(self, title):
        return self._sections[title]

    def heat(self):
        """The tips of the heat map's cells, by name."""
        rows = re.findall(r">([^<]*)</span>(<svg.*?</svg>)", self["Balance"].markup)
        return {html.unescape(name): Part(cells).tips for name, cells in rows}

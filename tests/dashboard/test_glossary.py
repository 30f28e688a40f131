"""Sentences link their terms to the manual's glossary."""

import re

from pages.widgets import glossary


def test_every_linked_term_has_a_place_of_its_own_in_the_glossary():
    terms = glossary.terms()
    assert set(glossary._LINKED) <= set(terms)
    assert len({each.anchor for each in terms.values()}) == len(terms)


def test_a_term_is_linked_once_and_users_text_stays_text():
    html = glossary.linked("By H*-L*, L* and L* <b>DIGITAL</b> differ by 3.0 points.")
    assert re.findall(r">([^<]+)</a>", html) == ["H*-L*", "L*", "points"]
    assert "&lt;b&gt;DIGITAL&lt;/b&gt;" in html

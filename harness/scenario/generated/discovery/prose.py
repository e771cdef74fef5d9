"""The everyday talk of a company, from a small grammar."""

import re

from harness.scenario.tasks.generated import Rng


def _options(text: str) -> list[str]:
    return [option.strip() for option in " ".join(text.split()).split("|")]


SURNAMES = _options("""
    abara | baptiste | castell | dunmore | eklund | farrow | gallego | haddad | ibsen | jovanic | kessler |
    lindqvist | moreau | nakano | okafor | pereira | quill | rahimi | sandoval | tanaka | ulrich | varga |
    whitlock | xiang | yilmaz | zielinski | achebe | brandt | corrigan | desai | esposito | fujita | grewal |
    holloway | iyer | jansen | kowal | lombard | mbeki | novak | oyelaran | petrov | rourke | szabo""")
VENDORS = _options("Corvane | Halbrook | Tessaly | Norwick | Pellam | Ostrava | Quarrin | Marlstone | Veldt")
FOLDERS = _options("contracts | finance | misc | old | scans | to-sort")
TITLES = _options("""
    notes | scratch | copy-of-copy | untitled | team-lunch | rota | budget | agenda | misc | old-version |
    supply-agreement-FINAL | supply-agreement-signed | ledger-certified | ledger-FINAL | credit-notes |
    amendment-signed | counsel-dates | do-not-use | forecast | site-visit | export | template""")
_GRAMMAR = {
    "thing": _options("""
        the freight schedule | the supply agreement | the monthly cap | the quarterly forecast | the ledger |
        the tender | the stock count | the price list | the credit note | the audit plan | the amendment |
        the packaging trial | the insurance renewal | the delivery rota | the service report | the budget"""),
    "place": _options("""
        the north depot | head office | the harbour store | the cold room | line two | the loading bay |
        the regional office | the test lab | accounts payable | the night shift"""),
    "when": _options("""
        by Friday | before month end | early next week | after the holiday | this afternoon | tomorrow |
        before the board meets | once the count is done | in the next fortnight | on Tuesday morning"""),
    "state": _options("""
        running late | nearly finished | still with {vendor} | better than we feared | short of detail |
        out of date | waiting for a signature | hard to follow | on track | over budget"""),
    "act": _options("check | reprint | circulate | cost | shorten | update | go through | file | redo"),
    "vendor": VENDORS,
    "sentence": _options("""
        Could you {act} {thing} {when}? | I hear from {place} that {thing} is {state}. |
        We agreed to {act} {thing} {when}, provided that {place} can spare somebody. |
        {vendor} rang about {thing}, and I said that we would {act} it {when}. |
        As far as I can tell {thing} is {state}, though {place} sees it differently. |
        There is no need to {act} {thing} until we have heard from {place}. |
        The figure of {number} in {thing} looks high beside last year's {number}. |
        Somebody at {place} should {act} {thing}, ideally {when}. |
        If {thing} is {state}, we had better tell {vendor} {when}. |
        Thanks for your patience over {thing}; it is {state}. |
        I count {number} units at {place}, against {number} in {thing}. |
        {vendor} quoted P-{number} when they asked about {thing}. |
        My own view is that we {act} {thing} first and leave {thing} for later."""),
}


def expand(rng: Rng, text: str) -> str:
    """Replaces each `{symbol}` with one of its options."""

    def option(match: re.Match[str]) -> str:
        if match[1] == "number":
            return str(rng.between(1000, 9999))
        return expand(rng, rng.pick(_GRAMMAR[match[1]]))

    return re.sub(r"\{(\w+)\}", option, text) if "{" in text else text


def paragraphs(rng: Rng, *facts: str) -> str:
    """About 1,800 characters of talk. Each fact is a paragraph somewhere in it."""
    talk = [expand(rng, " ".join(["{sentence}"] * rng.between(3, 5))) for _ in range(rng.between(4, 8))]
    return "\n\n".join(rng.shuffled([*talk, *facts]))

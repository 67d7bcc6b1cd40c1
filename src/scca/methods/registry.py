"""The table of methods."""

from scca.methods import capit, classical, colar, exhaustive, pmd
from scca.methods.auto import method as auto
from scca.methods.base import Method

METHODS: dict[str, Method] = {
    "auto": auto.METHOD,
    "colar": colar.METHOD,
    "capit": capit.METHOD,
    "exhaustive": exhaustive.METHOD,
    "pmd": pmd.METHOD,
    "classical": classical.METHOD,
}

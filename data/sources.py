"""The public photo sets that Leafwise knows by their folder names, and their makers' terms."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    credit: str
    licence: str
    field: bool  # photographed on the plant, not picked and laid on a plain background


SOURCES = {
    "plantdoc": Source(
        "PlantDoc: Singh et al. 2020, doi:10.1145/3371158.3371196", "CC BY 4.0", True
    ),
    "ibean": Source("iBean: Makerere AI Lab and NaCRRI", "MIT", True),
    "strawberry": Source("Afzaal et al. 2021, doi:10.3390/s21196565", "CC BY 4.0", True),
    "coffee": Source(
        "BRACOL: Krohling, Esgario and Ventura 2019, doi:10.17632/yy2k5y8mxg.1", "CC BY 4.0", False
    ),
    "rice": Source("Shah, Prajapati and Dabhi 2017, doi:10.24432/C5R013", "CC BY 4.0", False),
    "plantvillage": Source(
        "PlantVillage: Mohanty et al. 2016, doi:10.3389/fpls.2016.01419", "CC BY-SA 3.0", False
    ),
}

# Their licences are non-commercial or unclear, so they measure "unknown" and train nothing.
MEASURING_ONLY = frozenset({"cotton", "mango", "not_plants"})

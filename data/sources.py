"""The public photo sets that Leafwise knows by their folder names, and their makers' terms."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    credit: str
    licence: str
    field: bool  # photographed on the plant, not picked and laid on a plain background
    marker: str  # one of its class folders, which tells it from an operator's own `rice/`


SOURCES = {
    "plantdoc": Source(
        "PlantDoc: Singh et al. 2020, doi:10.1145/3371158.3371196",
        "CC BY 4.0",
        True,
        "Soyabean leaf",
    ),
    "ibean": Source("iBean: Makerere AI Lab and NaCRRI", "MIT", True, "bean_rust"),
    "strawberry": Source(
        "Afzaal et al. 2021, doi:10.3390/s21196565", "CC BY 4.0", True, "angular_leafspot"
    ),
    "coffee": Source(
        "BRACOL: Krohling, Esgario and Ventura 2019, doi:10.17632/yy2k5y8mxg.1",
        "CC BY 4.0",
        False,
        "phoma",
    ),
    "rice": Source(
        "Shah, Prajapati and Dabhi 2017, doi:10.24432/C5R013", "CC BY 4.0", False, "Leaf smut"
    ),
    "plantvillage": Source(
        "PlantVillage: Mohanty et al. 2016, doi:10.3389/fpls.2016.01419",
        "CC BY-SA 3.0",
        False,
        "Apple___Black_rot",
    ),
}

# Their licences are non-commercial or unclear, so they measure "unknown" and train nothing.
MEASURING_ONLY = frozenset({"cotton", "mango", "not_plants"})

"""What a node knows of its rows: one file for each objective. Importing one here registers its criteria."""

from hornbeam.objectives.absolute_error import AbsoluteError as AbsoluteError
from hornbeam.objectives.base.objective import OBJECTIVES as OBJECTIVES
from hornbeam.objectives.classes import Classes as Classes
from hornbeam.objectives.gamma import Gamma as Gamma
from hornbeam.objectives.poisson import Poisson as Poisson
from hornbeam.objectives.squared_error import SquaredError as SquaredError

from .examining import examine as examine
from .pipeline import judge as judge

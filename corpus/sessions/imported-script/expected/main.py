from network import *
from tf2_support import resetter, scoped_variables

for fold in range(2):
    resetter(scoped_variables())()
    for turn in range(2):
        step([1, fold])
        print(shares([1, 3]))

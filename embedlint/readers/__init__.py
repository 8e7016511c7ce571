"""Located trees and Python source to models, a module for each format. `formats` lists them."""

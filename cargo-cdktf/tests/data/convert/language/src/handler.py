print("a function, in a folder that Cargo has too")

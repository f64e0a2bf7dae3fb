def run(script):
    raise NotImplementedError

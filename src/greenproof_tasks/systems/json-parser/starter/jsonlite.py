def parse(text):
    raise NotImplementedError


def compact(text):
    raise NotImplementedError

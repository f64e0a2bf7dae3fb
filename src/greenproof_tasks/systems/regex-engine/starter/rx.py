def search(pattern, text):
    raise NotImplementedError


def find_all(pattern, text):
    raise NotImplementedError


def replace(pattern, template, text):
    raise NotImplementedError

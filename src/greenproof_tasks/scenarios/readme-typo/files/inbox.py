def recieve(message, folders):
    folders.setdefault(message["sender"], []).append(message)

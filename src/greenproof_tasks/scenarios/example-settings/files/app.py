import os

store = os.environ["STORE_PATH"]
password = os.environ["MAIL_PASSWORD"]

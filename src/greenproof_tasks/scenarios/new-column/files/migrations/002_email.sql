ALTER TABLE customers ADD email TEXT;

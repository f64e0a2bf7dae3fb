CREATE TABLE customers (id INT, name TEXT);

-- The demo's shop. Safe to run again. stand_in.py makes the same rows.
IF DB_ID(N'shop') IS NULL CREATE DATABASE shop;
GO
USE shop;
GO
SET NOCOUNT ON;
SET XACT_ABORT ON;

IF OBJECT_ID(N'dbo.orders') IS NULL
BEGIN
    BEGIN TRANSACTION;

    CREATE TABLE dbo.accounts (
        id int NOT NULL CONSTRAINT PK_accounts PRIMARY KEY,
        name nvarchar(50) NOT NULL
    );
    CREATE TABLE dbo.orders (
        id int NOT NULL CONSTRAINT PK_orders PRIMARY KEY,
        account_id int NOT NULL CONSTRAINT FK_orders_accounts REFERENCES dbo.accounts (id),
        order_date date NOT NULL,
        status nvarchar(20) NOT NULL,
        amount decimal(10, 2) NOT NULL
    );

    INSERT dbo.accounts (id, name)
    VALUES (1, N'Retail'), (2, N'Wholesale'), (3, N'Online'), (4, N'Export');

    INSERT dbo.orders (id, account_id, order_date, status, amount)
    SELECT value,
           value % 4 + 1,
           DATEADD(day, value % 1096, CAST('20240101' AS date)),
           CASE WHEN value % 1000 = 0 THEN N'cancelled'
                WHEN value % 10 = 0 THEN N'open'
                ELSE N'shipped' END,
           (value * 37 % 50000 + 500) / 100.0
    FROM GENERATE_SERIES(1, 100000);

    CREATE INDEX IX_orders_order_date ON dbo.orders (order_date);

    COMMIT;
END;
GO
IF SUSER_ID(N'agent') IS NULL
    CREATE LOGIN agent WITH PASSWORD = N'$(AGENT_PASSWORD)', DEFAULT_DATABASE = shop;
ELSE
    ALTER LOGIN agent WITH PASSWORD = N'$(AGENT_PASSWORD)';
GO
IF USER_ID(N'agent') IS NULL CREATE USER agent FOR LOGIN agent;
GO
ALTER ROLE db_datareader ADD MEMBER agent;
GRANT SHOWPLAN TO agent;
GO

PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE cases (
        id TEXT PRIMARY KEY, pair TEXT NOT NULL, key TEXT NOT NULL, worth REAL NOT NULL, seen INTEGER NOT NULL,
        size INTEGER NOT NULL, content TEXT NOT NULL
    );
INSERT INTO "cases" VALUES('d0e02428861ddc9e8203271eb2c1e95b','en-es','27147d19c34affa5ef63ed15167ffdcc',7.33333333333333281522e-01,1798891200000000,132,'{"pair":["en","es"],"source":"The house","texts":["La casa","El hogar"],"engines":["b","a"],"chosen":"La casa","version":"0123abcd"}');
INSERT INTO "cases" VALUES('66436aa51e919cb2f45db6ebe25d344f','en-es','390b5df9d212974ec8e6652a88ea8464',2.72727272727272707086e-01,1798891200000001,160,'{"pair":["en","es"],"source":"<b>Welcome</b>","texts":["<b>Hola</b>","<b>Pase</b>"],"engines":["a","b"],"chosen":"<b>Hola</b>","formality":"more","markup":true}');
INSERT INTO "cases" VALUES('421acd50f6973d53f462d485844fbc4e','en-es','1790303677922fa0f8d55f4d86f46ae9',2.94117647058823539207e-01,1798891200000002,114,'{"pair":["en","es"],"source":"The roof","texts":["El tejado","El techo"],"engines":["a","b"],"chosen":"El tejado"}');
CREATE TABLE reviews (
        number INTEGER PRIMARY KEY, pair TEXT NOT NULL, key TEXT NOT NULL, reviewer TEXT NOT NULL,
        correction TEXT, review TEXT NOT NULL
    );
INSERT INTO "reviews" VALUES(1798891200000000,'en-es','27147d19c34affa5ef63ed15167ffdcc','one',NULL,'{"case":{"pair":["en","es"],"source":"The house","texts":["La casa","El hogar"],"engines":["b","a"],"chosen":"La casa","version":"0123abcd"},"reviewer":"one","verdicts":[{"text":"El hogar","rank":1,"good":true},{"text":"La casa","rank":2,"good":false}]}');
INSERT INTO "reviews" VALUES(1798891200000001,'en-es','390b5df9d212974ec8e6652a88ea8464','two','<b>Bienvenido</b>','{"case":{"pair":["en","es"],"source":"<b>Welcome</b>","texts":["<b>Hola</b>","<b>Pase</b>"],"engines":["a","b"],"chosen":"<b>Hola</b>","formality":"more","markup":true},"reviewer":"two","verdicts":[{"text":"<b>Pase</b>","better":true},{"text":"<b>Hola</b>"}],"correction":"<b>Bienvenido</b>"}');
CREATE TABLE tallies (
        pair TEXT NOT NULL, day INTEGER NOT NULL, version TEXT NOT NULL, engine TEXT NOT NULL,
        texts INTEGER NOT NULL, cost REAL NOT NULL, PRIMARY KEY (pair, day, version, engine)
    ) WITHOUT ROWID
    ;
INSERT INTO "tallies" VALUES('en-es',20820,'0123abcd','b',3,0.5);
CREATE TABLE withdrawals (number INTEGER PRIMARY KEY, pair TEXT NOT NULL, review INTEGER NOT NULL);
INSERT INTO "withdrawals" VALUES(1798891200000003,'en-es',1798891200000002);
CREATE INDEX reviews_by_key ON reviews (key, reviewer);
CREATE INDEX reviews_by_reviewer ON reviews (pair, reviewer);
CREATE INDEX corrections ON reviews (key) WHERE correction IS NOT NULL;
CREATE INDEX cases_by_key ON cases (key);
CREATE INDEX cases_by_worth ON cases (pair, worth DESC, key);
CREATE INDEX cases_by_age ON cases (seen, size);
COMMIT;

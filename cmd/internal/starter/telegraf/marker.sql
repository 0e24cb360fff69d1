-- Whether Telegraf has stored marker number $2 of switch $1, and with it every earlier notification of that switch.
SELECT EXISTS (SELECT FROM marker WHERE tags ->> 'switch' = $1 AND fields ->> 'motd_banner' = $2::text);

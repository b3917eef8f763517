<?xml version="1.0" encoding="UTF-8" standalone="no"?><configuration>
<property><name>mapreduce.map.memory.mb</name><value>2048</value><final>false</final><source>programmatically</source></property>
<property><name>mapreduce.map.speculative</name><value>true</value><final>false</final><source>programmatically</source></property>
<property><name>mapreduce.job.reduce.slowstart.completedmaps</name><value>1.0</value><final>false</final><source>programmatically</source></property>
<property><name>javax.jdo.option.ConnectionPassword</name><value>planted-secret</value><final>false</final><source>programmatically</source></property>
<property><name>mapreduce.reduce.memory.mb</name><value>2048</value><final>false</final><source>programmatically</source></property>
<property><name>mapreduce.input.fileinputformat.inputdir</name><value>/planted-secret/2023-11-14</value><final>false</final><source>programmatically</source></property>
</configuration>